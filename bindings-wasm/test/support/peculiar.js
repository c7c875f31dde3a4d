// @peculiar/x509 needs this polyfill to be loaded first.

import "reflect-metadata";

export * from "@peculiar/x509";

// Signs a cluster's approved requests once, through the official client: node sign-approved.js CA_CERT CA_KEY

import { readFile } from "node:fs/promises";
import { CertificatesV1Api, KubeConfig } from "@kubernetes/client-node";
import { Authority, Refused } from "csrkit";

const ca = await Authority.load(await readFile(process.argv[2]), await readFile(process.argv[3]));
const config = new KubeConfig();
config.loadFromDefault();
const api = config.makeApiClient(CertificatesV1Api);

for (const request of (await api.listCertificateSigningRequest()).items) {
  const { name } = request.metadata;
  try {
    const body = await ca.signManifest(request);
    await api.replaceCertificateSigningRequestStatus({ name, body });
    console.log(name, body.status.certificate ? "issued" : "failed");
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    console.log(name, error.report.verdict);
  }
}

// Signs a cluster's approved requests once, through the official client: node sign-approved.js CA_CERT CA_KEY [POLICY]

import { readFile } from "node:fs/promises";
import { CertificatesV1Api, KubeConfig } from "@kubernetes/client-node";
import { Authority, Refused } from "csrkit";

const [certificate, key, policy] = await Promise.all(process.argv.slice(2).map((path) => readFile(path)));
const ca = await Authority.load(certificate, key, { policy });
const config = new KubeConfig();
config.loadFromDefault();
const api = config.makeApiClient(CertificatesV1Api);

for (const request of (await api.listCertificateSigningRequest()).items) {
  const { name } = request.metadata;
  try {
    // The request comes straight from the API server, which vouches for its spec.username.
    const body = await ca.signManifest(request, { trustRequester: true });
    await api.replaceCertificateSigningRequestStatus({ name, body });
    console.log(name, body.status.certificate ? "issued" : "failed");
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    console.log(name, error.report.verdict);
  }
}

// What a Worker would run: the small entry, with a policy in YAML.

import { Authority } from "csrkit/sign";

const POLICY = `
version: 1
signers:
  - name: example.com/serving
    usages:
      required: [digital signature, server auth]
    commonNames: ["system:node:worker-0"]
    organizations: ["system:nodes"]
    dnsNames: ["{node}", "{node}.nodes.example.com"]
    ipAddresses: [10.0.0.0/8]
`;

export async function load(certificate, key) {
  const ca = await Authority.load(certificate, key, { policy: POLICY });
  const options = { signer: "example.com/serving", requester: "system:node:worker-0" };
  return async (pem) => (await ca.sign(pem, options)).pem;
}

import type { Input } from "./check.js";
import { call } from "./core.js";
import { APPROVAL, type ApprovalOptions, nodeEntries, validated } from "./options.js";
import { hold } from "./policy.js";
import { toBytes, verifiedNow, withSingle } from "./requests.js";
import type { ApprovalDecision } from "./types.js";

/**
 * Says whether a pending request may be approved; none is ever denied. The manifest must come from an API server,
 * which alone vouches for `spec.username` and `spec.groups`.
 */
export function decideApproval(manifest: Input, options?: ApprovalOptions): ApprovalDecision {
  const given = validated(options, APPROVAL);
  const { policy, kubeletClients, nodeIpRanges = [], nodeIpExcludes = [], nodeDnsNames = [] } = given;
  const { nodes = {}, controlPlaneNodes = [], serviceRanges, apiServerCertificate, apiServerEndpoints } = given;
  const approval = call(
    (core) =>
      new core.Approval(
        hold(policy),
        kubeletClients === true,
        [...nodeIpRanges],
        [...nodeIpExcludes],
        [...nodeDnsNames],
      ),
  );
  try {
    for (const [name, addresses] of nodeEntries(nodes)) approval.addNode(name, [...addresses]);
    for (const name of controlPlaneNodes) approval.addToControlPlane(name);
    if (serviceRanges && apiServerCertificate && apiServerEndpoints) {
      const certificate = toBytes(apiServerCertificate, "the API server's certificate");
      call(() => approval.reserve([...serviceRanges], certificate, [...apiServerEndpoints]));
    }
    return withSingle(manifest, (request) => approval.decide(request, verifiedNow(request)));
  } finally {
    approval.free();
  }
}

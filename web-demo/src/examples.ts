import list from "../../examples/cluster-list.yaml?raw";
import fourMistakes from "../../examples/four-mistakes.yaml?raw";
import kubeletBare from "../../examples/kubelet-serving.csr?raw";
import kubelet from "../../examples/kubelet-serving.yaml?raw";
import pod from "../../examples/pod-request.yaml?raw";
import developers from "../../examples/policies/developers.yaml?raw";
import etcdPeers from "../../examples/policies/etcd-peers.yaml?raw";
import webhooks from "../../examples/policies/webhooks.yaml?raw";
import workloads from "../../examples/policies/workloads.yaml?raw";
import rebuilt from "../../examples/rebuilt-subject.csr?raw";
import masters from "../../examples/system-masters.csr?raw";
import user from "../../examples/user.csr?raw";
import webhook from "../../testdata/inputs/manifest-approved-failed.yaml?raw";
import neverSigned from "../../testdata/inputs/manifest-approved-not-issued.yaml?raw";
import substitution from "../../testdata/inputs/manifest-copied-from-script.yaml?raw";
import noSigner from "../../testdata/inputs/manifest-v1-no-signer.yaml?raw";
import wrapped from "../../testdata/inputs/manifest-wrapped-base64.yaml?raw";

const [GOOD, MISTAKES, LISTS, CUSTOM] = ["Good ones", "Classic mistakes", "From a cluster", "Certificates for"];

export const EXAMPLES = [
  { group: GOOD, label: "A kubelet's manifest", text: kubelet },
  { group: GOOD, label: "A kubelet's bare request", text: kubeletBare },
  { group: GOOD, label: "A user's bare request", text: user },
  { group: GOOD, label: "One that is issued changed", text: rebuilt },
  { group: MISTAKES, label: "Four broken rules at once", text: fourMistakes },
  { group: MISTAKES, label: "A service posing as a node", text: webhook },
  { group: MISTAKES, label: "No signer name", text: noSigner },
  { group: MISTAKES, label: "Wrapped base64", text: wrapped },
  { group: MISTAKES, label: "A shell substitution", text: substitution },
  { group: MISTAKES, label: "Asking for system:masters", text: masters },
  { group: MISTAKES, label: "Approved, but never signed", text: neverSigned },
  { group: LISTS, label: "kubectl get csr -o yaml", text: list },
  { group: LISTS, label: "A pod's request, for the policy Pods", text: pod },
] as const;

export const POLICIES = [
  { group: CUSTOM, label: "Webhooks", text: webhooks },
  { group: CUSTOM, label: "etcd peers", text: etcdPeers },
  { group: CUSTOM, label: "Developers", text: developers },
  { group: CUSTOM, label: "Pods", text: workloads },
] as const;

interface Example {
  group: string;
  label: string;
  text: string;
}

export function fillMenu(menu: HTMLSelectElement, examples: readonly Example[], open: (text: string) => void): void {
  for (const group of new Set(examples.map(({ group }) => group))) {
    const options = examples.filter((example) => example.group === group).map(({ label }) => new Option(label));
    menu.appendChild(Object.assign(document.createElement("optgroup"), { label: group })).append(...options);
  }
  menu.addEventListener("change", () => {
    const example = examples.find(({ label }) => label === menu.value);
    if (example) open(example.text);
  });
  // Once the user turns elsewhere, the same example can be chosen again.
  menu.addEventListener("blur", () => {
    menu.value = "";
  });
}

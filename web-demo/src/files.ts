// Text in and out of the page: files, the clipboard and downloads.

import { button } from "./dom";

const FEEDBACK_MS = 1500;
/** A browser may first ask whether to allow the download, and read the file only after the answer. */
const DOWNLOAD_LIFETIME_MS = 10 * 60 * 1000;
const CONTROL_CHARACTER = /(?![\t\n\f\r])\p{Cc}/u;

export async function bytesOf(file: Blob): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await file.arrayBuffer());
}

/** Undefined for a binary file. `FileReader` follows a byte order mark. */
export async function textOf(file: Blob): Promise<string | undefined> {
  const text = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });
  return CONTROL_CHARACTER.test(text) || text.slice(0, 4).includes("\ufffd") ? undefined : text;
}

export function copyButton(label: string, text: string): HTMLButtonElement {
  return button(label, async (pressed) => {
    try {
      await navigator.clipboard.writeText(text);
      pressed.textContent = "Copied";
    } catch {
      pressed.textContent = "Copying is blocked";
    }
    setTimeout(() => pressed.replaceChildren(label), FEEDBACK_MS);
  });
}

export function download(fileName: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MS);
}

export function downloadButton(label: string, fileName: string, text: string): HTMLButtonElement {
  return button(label, () => download(fileName, text));
}

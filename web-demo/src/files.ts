// Text in and out of the page: files, the clipboard and downloads.

import { button } from "./dom";

const FEEDBACK_MS = 1500;

export async function bytesOf(file: Blob): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await file.arrayBuffer());
}

/** The file as text, or as base64 if it is binary. `FileReader` follows a byte order mark. */
export async function displayText(file: Blob): Promise<string> {
  const text = await read(file, "readAsText");
  if (!text.includes("\0") && !text.slice(0, 4).includes("\ufffd")) return text;
  return (await read(file, "readAsDataURL")).replace(/^.*,/, "").replace(/.{64}/g, "$&\n");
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

export function downloadButton(label: string, fileName: string, text: string): HTMLButtonElement {
  return button(label, () => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), FEEDBACK_MS);
  });
}

function read(file: Blob, how: "readAsText" | "readAsDataURL"): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader[how](file);
  });
}

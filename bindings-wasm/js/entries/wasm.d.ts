declare module "#module" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module "#base64" {
  const base64: string;
  export default base64;
}

declare module "#part-*" {
  const base64: string;
  export default base64;
}

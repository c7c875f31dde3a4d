declare module "#module" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module "#base64" {
  const base64: string;
  export default base64;
}

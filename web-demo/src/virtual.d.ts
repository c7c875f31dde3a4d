declare module "virtual:gzipped-core" {
  const base64: string;
  export default base64;
}

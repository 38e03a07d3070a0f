// Files imported `with { type: "file" }` give their path; with `{ type: "text" }`, their text.
declare module "*.wasm" {
  const path: string;
  export default path;
}
declare module "*.ttf" {
  const path: string;
  export default path;
}
declare module "*.scm" {
  const text: string;
  export default text;
}
declare module "*.sh" {
  const text: string;
  export default text;
}
declare module "*.bash" {
  const text: string;
  export default text;
}
declare module "*.zsh" {
  const text: string;
  export default text;
}
// The browser's code imports its styles, so that they are bundled with it.
declare module "*.css" {}

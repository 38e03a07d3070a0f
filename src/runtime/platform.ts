export const LINUX: boolean = process.platform === "linux";
export const MAC: boolean = process.platform === "darwin";

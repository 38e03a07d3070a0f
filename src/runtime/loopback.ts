/** `host` is as a URL gives it: in lower case, and in brackets if it is IPv6. */
export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

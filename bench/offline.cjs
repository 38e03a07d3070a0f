// Preloaded into a peer that runs on Node: it can open no connection, and says so if it tries.
const { appendFileSync } = require("node:fs");

// `fetch`, `http`, `https` and `tls` all connect through this, before any name is looked up.
require("node:net").Socket.prototype.connect = function refuse(...args) {
  const target = args.flat()[0];
  appendFileSync(`${process.env.HOME}/refused-connections`, `${target?.host ?? target?.path ?? target}\n`);
  process.nextTick(() => this.destroy(new Error("The benchmark allows no connections.")));
  return this;
};

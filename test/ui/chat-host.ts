// Runs in the browser: a chat client that shows one card, through the MCP Apps extension's own host library.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

window.showCard = async ({ html, result, hostContext }) => {
  // The height is fixed, and the card's is only noted: Chromium can lose a click on a frame that has just been resized.
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", width: 700, height: 860 });
  document.body.append(frame);
  const bridge = new AppBridge(null, { name: "chat", version: "1" }, { serverTools: {} }, { hostContext });
  bridge.oncalltool = (params) => window.callServer(params);
  bridge.onsizechange = ({ height }) => Object.assign(frame.dataset, { height });
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  window.bridge = bridge;
  // A test that looked into the frame before it has loaded would lose its page in the middle of a query.
  await new Promise((onload) => Object.assign(frame, { onload, srcdoc: html }));
};

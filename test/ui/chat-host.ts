// Runs in the browser: a chat client that shows one card, through the MCP Apps extension's own host library.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

window.showCard = async ({ html, result, hostContext }) => {
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", width: "100%" });
  document.body.append(frame);
  const bridge = new AppBridge(null, { name: "chat", version: "1" }, { serverTools: {} }, { hostContext });
  bridge.oncalltool = (params) => window.callServer(params);
  bridge.onsizechange = ({ height }) => Object.assign(frame, { height });
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  window.bridge = bridge;
};

// The Homebrew formula of a release.
import { homepage, license, version } from "../package.json";
import { archiveOf, DOWNLOADS, type Target } from "./project.ts";

/** `checksums` is by file name. Homebrew on Linux is glibc only. */
export function formula(checksums: Map<string, string>): string {
  const download = (processor: string, target: Target): string => {
    const sum = checksums.get(archiveOf(target));
    if (!sum) return "";
    return `    on_${processor} do\n      url "${DOWNLOADS}/${archiveOf(target)}"\n      sha256 "${sum}"\n    end\n`;
  };
  return `class Belay < Formula
  desc "MCP server with a real terminal, safe edits, a code map and undo"
  homepage "${homepage}"
  version "${version}"
  license "${license}"

  on_macos do
    depends_on macos: :ventura

${download("arm", "darwin-arm64")}${download("intel", "darwin-x64")}  end

  on_linux do
${download("arm", "linux-arm64")}${download("intel", "linux-x64")}  end

  def install
    bin.install "belay"
    man1.install "belay.1"
    bash_completion.install "completions/belay.bash" => "belay"
    zsh_completion.install "completions/_belay"
    fish_completion.install "completions/belay.fish"
    doc.install "THIRD-PARTY-NOTICES"
  end

  def caveats
    <<~EOS
      To add Belay to a chat client, run for example:
        belay install claude-desktop
    EOS
  end

  test do
    assert_equal version.to_s, shell_output("#{bin}/belay --version").strip
    system bin/"belay", "install", "cursor"
    entry = JSON.parse((testpath/".cursor/mcp.json").read).dig("mcpServers", "belay")
    assert_equal (opt_bin/"belay").to_s, entry["command"]
  end
end
`;
}

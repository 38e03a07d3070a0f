// Servers on the loopback address that stand in for the network. Each sets `@port` for the person's scripts.
import { until } from "../support/checks.ts";

const LOOPBACK = "127.0.0.1";

/** Only sets `@port` to one that is free. */
export function freePort(person) {
  const listener = Bun.listen({ hostname: LOOPBACK, port: 0, socket: { data() {} } });
  person.names.port = listener.port;
  listener.stop(true);
}

/** An npm registry with one package, `greet`, which has a program. Its tarball is served at any other path. */
export async function registry(person) {
  const manifest = { name: "greet", version: "1.0.0", bin: { greet: "index.js" } };
  const files = {
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": "#!/usr/bin/env node\nconsole.log('hello')\n",
  };
  const tarball = await new Bun.Archive(files, { compress: "gzip" }).bytes();
  const server = Bun.serve({
    hostname: LOOPBACK,
    port: 0,
    fetch({ url }) {
      if (!url.endsWith("/greet")) return new Response(tarball);
      const versions = { "1.0.0": { ...manifest, dist: { tarball: `${url}/-/greet-1.0.0.tgz` } } };
      return Response.json({ name: "greet", "dist-tags": { latest: "1.0.0" }, versions });
    },
  });
  person.names.port = server.port;
  person.onClose(() => server.stop(true));
  await person.sh(
    "printf '%s\\n' registry=http://127.0.0.1:@port audit=false fund=false update-notifier=false prefix=@home/.local > @home/.npmrc",
  );
}

/** A server of the person's own, started outside Belay. Also sets `@pid`. */
export async function portHolder(person) {
  const program =
    'import socket, time; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1], flush=True); time.sleep(300)';
  const child = person.start(`exec python3 -c '${program}'`);
  const { value } = await child.stdout.getReader().read();
  Object.assign(person.names, { port: Number(Buffer.from(value).toString()), pid: child.pid });
}

/**
 * An sshd that the person reaches as `forge`, with a bare repository at `@disk/up.git`. ssh takes its home folder from the
 * user database and not from `HOME`, so scripts pass `-F @home/.ssh/config`. The server gets a made-up user database.
 */
export async function sshd(person) {
  freePort(person);
  await person.sh(`
    git clone -q --bare . @disk/up.git
    git config --global core.sshCommand 'ssh -F @home/.ssh/config'
    ssh-keygen -q -t ed25519 -N '' -f @home/.ssh/id
    ssh-keygen -q -t ed25519 -N '' -f @run/host
    echo "person:x:$(id -u):$(id -g)::@home:/bin/sh" > @run/passwd
    echo "person:x:$(id -g):" > @run/group
    printf '%s\\n' 'HostName 127.0.0.1' 'Port @port' 'User person' 'IdentityFile @home/.ssh/id' 'IdentitiesOnly yes' \\
      'UserKnownHostsFile @home/.ssh/known_hosts' 'StrictHostKeyChecking accept-new' 'LogLevel ERROR' > @home/.ssh/config
    printf '%s\\n' 'ListenAddress 127.0.0.1:@port' 'HostKey @run/host' 'AuthorizedKeysFile @home/.ssh/id.pub' 'StrictModes no' \\
      'PidFile @run/sshd.pid' 'Subsystem sftp internal-sftp' > @run/sshd_config`);
  person.start(
    "LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=@run/passwd NSS_WRAPPER_GROUP=@run/group exec /usr/sbin/sshd -De -f @run/sshd_config",
  );
  await until("sshd listens", () => Bun.file(person.spell("@run/sshd.pid")).exists());
}

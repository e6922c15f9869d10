import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram, pathDirectories } from '@/server/process/programs';
import { follow } from '../support/cli';

/* Docker and buildah behind one face. Both run containers on the host's network, where the API server is. */

export const ROOT = join(import.meta.dirname, '../..');

const output = async (program, ...args) =>
  (await promisify(execFile)(program, args, { maxBuffer: 64 * 1024 * 1024 })).stdout.trim();

const flagsOf = ({ env = {}, mounts = {} }) => [
  '--network=host',
  ...Object.entries(env).map(([name, value]) => `--env=${name}=${value}`),
  ...Object.entries(mounts).map(([inside, outside]) => `--volume=${outside}:${inside}:ro`),
];

async function docker(image) {
  const [{ Config: config }] = JSON.parse(await output('docker', 'image', 'inspect', image));
  const confined = ['--rm', '--read-only', '--ipc=none', '--cap-drop=ALL', '--security-opt=no-new-privileges'];
  const run = ([program, ...args], options = {}) =>
    follow(spawn('docker', ['run', ...confined, ...flagsOf(options), `--entrypoint=${program}`, image, ...args]));
  return { config, run, start: run, remove: async () => undefined };
}

async function buildah(image) {
  const { config } = JSON.parse(await output('buildah', 'inspect', '--type=image', image)).OCIv1;
  const container = await output('buildah', 'from', '--pull-never', image);
  // buildah cannot mount the root read-only, so the image's user loses the right to write wherever it had it.
  const writable = ['(', '-perm', '-o+w', '-o', '-user', config.User.split(':')[0], ')', '!', '-type', 'l'];
  const seal = ['find', '/', '-xdev', ...writable, '-exec', 'chmod', 'a-w', '{}', '+'];
  await output('buildah', 'run', '--user=0', '--network=host', container, '--', ...seal);
  const run = (command, options = {}) =>
    follow(spawn('buildah', ['run', '--cap-drop=ALL', ...flagsOf(options), container, '--', ...command]));
  // buildah kills a command instead of passing SIGTERM on, so a shell sends the signal once its input ends.
  function start(command, options) {
    const started = run(
      [
        'sh',
        '-c',
        'exec 3<&0; "$@" & server=$!; (read -r line <&3; kill $server) >&- 2>&- & wait $server',
        'sh',
        ...command,
      ],
      options,
    );
    return Object.assign(started, { stop: () => (started.child.stdin.end(), started.exited) });
  }
  return { config, run, start, remove: () => output('buildah', 'rm', container) };
}

const TOOLS = { buildah, docker };

function chooseTool(named) {
  const tool = named || Object.keys(TOOLS).find((name) => findProgram(name, pathDirectories(process.env)));
  if (Object.hasOwn(TOOLS, tool)) return tool;
  throw new Error('Install buildah or Docker. PLANEDECK_IMAGE_TOOL, if it is set, must be "buildah" or "docker".');
}

async function build(tool, image, bases) {
  const named = Object.entries(bases).filter(([, base]) => base);
  const args = [
    ...named.map(([name, base]) => `--build-arg=${name}=${base}`),
    // Like Docker, buildah then uses the copy that is on this machine.
    ...(tool === 'buildah' && bases.BASE ? ['--pull-never'] : []),
  ];
  const child = spawn(tool, ['build', '--file=deploy/Dockerfile', `--tag=${image}`, ...args, '.'], {
    cwd: ROOT,
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  const [code] = await once(child, 'exit');
  if (code !== 0) throw new Error(`${tool} could not build the image, and exited with ${code}.`);
}

/**
 * Builds the image, unless PLANEDECK_IMAGE names one. `run` runs a command in it as its user, with nothing writable.
 * `start` does the same for a server, whose `stop` sends it SIGTERM.
 */
export async function openImage(env = process.env) {
  const tool = chooseTool(env.PLANEDECK_IMAGE_TOOL);
  const name = env.PLANEDECK_IMAGE || `localhost/planedeck-test:${randomUUID()}`;
  const isOurs = !env.PLANEDECK_IMAGE;
  if (isOurs) await build(tool, name, { BASE: env.PLANEDECK_IMAGE_BASE, BUILD_BASE: env.PLANEDECK_IMAGE_BUILD_BASE });
  const { remove, ...image } = await TOOLS[tool](name);
  return {
    ...image,
    async remove() {
      await remove();
      if (isOurs) await output(tool, 'rmi', name);
    },
  };
}

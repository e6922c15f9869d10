import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/planedeck.js', import.meta.url));

export const scratchDirectory = () => mkdtempSync(join(tmpdir(), 'planedeck-test-'));
export const removeDirectory = (directory: string) =>
  rmSync(directory, { recursive: true, force: true, maxRetries: 5 });

/** The developer's kubeconfig, the cluster of a pod, and further CAs, which Node would parse at every start. */
const UNSEEN = { KUBECONFIG: '/nonexistent/kubeconfig', KUBERNETES_SERVICE_HOST: '', NODE_EXTRA_CA_CERTS: undefined };

/** Starts the built CLI. */
export function spawnCli(args: string[], env = {}, program = CLI) {
  return follow(
    spawn(process.execPath, [program, ...args], {
      env: { ...process.env, ...UNSEEN, ...env },
    }),
  );
}

/** Collects what a process prints. */
export function follow(child) {
  const cli = {
    child,
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code]) => code),
    /** Resolves to the first match of `pattern` in standard output, and fails if the process ends first. */
    printed: (pattern: RegExp) =>
      new Promise<RegExpExecArray>((resolve, reject) => {
        const check = () => {
          const match = pattern.exec(cli.stdout);
          if (match) resolve(match);
        };
        check();
        child.stdout.on('data', check);
        void cli.exited.then((code) => reject(new Error(`planedeck exited with ${code}:\n${cli.stdout}${cli.stderr}`)));
      }),
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return cli.exited;
    },
  };
  child.stdout.on('data', (chunk) => (cli.stdout += chunk));
  child.stderr.on('data', (chunk) => (cli.stderr += chunk));
  return cli;
}

export async function runCli(args: string[], env = {}, program = CLI) {
  const cli = spawnCli(args, env, program);
  return { code: await cli.exited, stdout: cli.stdout, stderr: cli.stderr };
}

/** Starts `serve` or `sandbox` on a free port unless one is given, and waits until it is ready. */
export async function startDashboard(args: string[], env = {}, program = CLI) {
  const cli = spawnCli(args.includes('--port') ? args : [...args, '--port', '0'], env, program);
  const [, url] = await cli.printed(/ready at (http:\S+)/);
  return Object.assign(cli, { url });
}

import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { AppError, orUndefined } from '@/lib/errors';
import { waitUntil } from '../process/timing';

/** Reads `+pid` and `-pid` lines. When its input closes, as it does even if Planedeck is killed, it kills what is left. */
const REAPER = `
const pids = new Set();
require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => (line[0] === '+' ? pids.add(line.slice(1)) : pids.delete(line.slice(1))))
  .on('close', () => pids.forEach((pid) => { try { process.kill(Number(pid), 'SIGKILL'); } catch {} }));
`;

const GRACE_MS = 3_000;
const START_TIMEOUT_MS = 120_000;

export interface Child {
  pid: number | undefined;
  /** Resolves to what happened, if the process ends without having been stopped. */
  crashed: Promise<AppError>;
  waitFor(isReady: () => Promise<boolean>, signal?: AbortSignal): Promise<void>;
  stop(signal?: 'SIGTERM' | 'SIGKILL'): Promise<void>;
}

/** Runs the sandbox's programs, each with a log file, and sees to it that none outlives this process. */
export class Supervisor {
  private readonly reaper = spawn(process.execPath, ['-e', REAPER], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { NODE_ENV: 'production' },
  });
  private readonly children = new Set<Child>();
  private closed = false;

  constructor(private readonly logDirectory: string) {
    mkdirSync(logDirectory, { recursive: true });
    this.reaper.unref();
    (this.reaper.stdin as Socket).unref().on('error', () => undefined);
  }

  start(name: string, program: string, args: string[]): Child {
    if (this.closed) throw new Error('The sandbox is stopping.');
    const logFile = join(this.logDirectory, `${name}.log`);
    const output = openSync(logFile, 'w', 0o600);
    // The rest of the environment is left out, since etcd reads settings from it and a proxy would be used for loopback.
    const { GOGC, GOMAXPROCS, ETCD_UNSAFE_NO_FSYNC } = process.env;
    // Detached, so that Ctrl-C does not reach etcd before the servers that need it.
    const child = spawn(program, args, {
      detached: true,
      stdio: ['ignore', output, output],
      env: { NODE_ENV: 'production', GOGC, GOMAXPROCS, ETCD_UNSAFE_NO_FSYNC },
    });
    closeSync(output);
    if (child.pid) this.reaper.stdin.write(`+${child.pid}\n`);

    let stopping = false;
    let failure: AppError | undefined;
    const ended = new Promise<string>((resolve) => {
      child
        .once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`))
        .on('error', ({ message }) => resolve(message));
    }).then((cause) => {
      this.reaper.stdin.write(`-${child.pid}\n`);
      this.children.delete(handle);
      return (failure = new AppError(
        'Unavailable',
        `${name} stopped (${cause}). ${lastLineOf(logFile)} See ${logFile}.`,
      ));
    });

    const handle: Child = {
      pid: child.pid,
      crashed: new Promise((resolve) => void ended.then((error) => stopping || resolve(error))),
      waitFor: (isReady, signal) =>
        waitUntil(`${name} to start; see ${logFile}`, () => (failure ? Promise.reject(failure) : isReady()), {
          timeoutMs: START_TIMEOUT_MS,
          signal,
        }),
      // An API server has no state to save, and on SIGTERM waits up to a minute for its watchers.
      async stop(signal = 'SIGKILL') {
        stopping = true;
        child.kill(signal);
        const deadline = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
        await ended;
        clearTimeout(deadline);
      },
    };
    this.children.add(handle);
    return handle;
  }

  /** Stops everything, with `last`, which has state to save, gently and after the rest. */
  async close(last?: Child): Promise<void> {
    this.closed = true;
    await Promise.all([...this.children].filter((child) => child !== last).map((child) => child.stop()));
    await last?.stop('SIGTERM');
    this.reaper.stdin.end();
  }
}

function lastLineOf(file: string): string {
  const line = orUndefined(() => readFileSync(file, 'utf8').trim().split('\n').at(-1));
  return line === undefined ? '' : `Its last words: ${JSON.stringify(line.slice(0, 300))}.`;
}

import { randomUUID } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { AppError } from '@/lib/errors';
import { sleep } from '../../process/timing';

/*
 * A lock is a file that only one process can create, as kubectl's `config.lock` is. kubectl leaves it empty. Planedeck
 * writes who holds it and touches it every second, so that a lock left by a killed copy can be told from one in use.
 */

const OWNER = /^planedeck (\d+) (\S+) /;
const TOUCH_EVERY_MS = 1_000;
const ABANDONED_AFTER_MS = 15_000;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface LockTerms {
  /** Another program takes this lock too. Nothing shows whether that one is still running, so its lock is left alone. */
  isShared?: boolean;
  patienceMs?: number;
}

/** Waits until it can create the file `lock`, does the work, and removes the file. */
export async function withLock<T>(lock: string, work: () => Promise<T>, terms: LockTerms = {}): Promise<T> {
  const { isShared = false, patienceMs = 60_000 } = terms;
  const mark = `planedeck ${process.pid} ${machine()} ${randomUUID()}\n`;
  for (const deadline = Date.now() + patienceMs; !create(lock, mark);) {
    if (isAbandoned(lock, isShared)) {
      // Of two copies that both find it abandoned, the second must not remove the lock that the first has taken since.
      await withLock(`${lock}.takeover`, async () => isAbandoned(lock, isShared) && rmSync(lock, { force: true }));
    } else if (Date.now() > deadline) {
      throw new AppError(
        'Unavailable',
        `Another program holds the lock ${lock}. Try again. If neither kubectl nor planedeck is running, delete that file.`,
      );
    } else await sleep(10 + Math.random() * 30);
  }

  const touching = setInterval(() => quietly(() => utimesSync(lock, new Date(), new Date())), TOUCH_EVERY_MS).unref();
  function release(): void {
    clearInterval(touching);
    for (const signal of SIGNALS) process.off(signal, interrupted);
    if (contentOf(lock) === mark) rmSync(lock, { force: true });
  }
  function interrupted(signal: NodeJS.Signals): void {
    release();
    // With the last listener gone, the signal ends the process as it would have.
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.on(signal, interrupted);
  return work().finally(release);
}

function create(lock: string, mark: string): boolean {
  try {
    writeFileSync(lock, mark, { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

function isAbandoned(lock: string, isShared: boolean): boolean {
  const [, pid, its] = OWNER.exec(contentOf(lock) ?? '') ?? [];
  if (!pid && isShared) return false;
  const isGone = pid !== undefined && its === machine() && !isRunning(Number(pid));
  const touchedAt = lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  // A holder that let go and then exited is gone too, and the lock may be another's by now.
  if (isGone) return contentOf(lock)?.startsWith(`planedeck ${pid} `) ?? false;
  return Date.now() - touchedAt > ABANDONED_AFTER_MS;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Where a process id means the same process. Containers can share a folder and a host name, and not their ids. */
const machine = (): string =>
  encodeURIComponent(`${hostname()}/${quietly(() => readlinkSync('/proc/self/ns/pid')) ?? ''}`);

const contentOf = (lock: string): string | undefined => quietly(() => readFileSync(lock, 'utf8'));

function quietly<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createClient } from '@/lib/contract/client';
import { waitUntil } from '@/server/process/timing';
import { freePort } from '@/server/sandbox/ports';

export type Serving = Pick<ReturnType<typeof createClient>, 'call' | 'send'> & { pid?: number };

/** Runs the built `planedeck serve` for as long as `work` takes, and gives that a client with this token. */
export async function serving<T>(
  flags: Record<string, string>,
  token: string,
  work: (serve: Serving) => Promise<T>,
): Promise<T> {
  const port = await freePort();
  const args = Object.entries({ ...flags, port }).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(process.execPath, ['dist/planedeck.js', 'serve', '--without-webhook', ...args], {
    stdio: 'ignore',
  });
  const exited = once(child, 'exit');
  try {
    const baseUrl = `http://127.0.0.1:${port}`;
    await waitUntil(
      'Planedeck',
      () =>
        fetch(`${baseUrl}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      { timeoutMs: 120_000 },
    );
    const { call, send } = createClient({
      baseUrl,
      fetch: (url, init) => fetch(url, { ...init, headers: { ...init?.headers, Authorization: `Bearer ${token}` } }),
    });
    return await work({ call, send, pid: child.pid });
  } finally {
    child.kill();
    await exited;
  }
}

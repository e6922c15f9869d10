/* `npm start` in a fresh clone with empty caches, to the first page: the released commit, and then this one. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { waitUntil } from '@/server/process/timing';
import { median, ms, report, reportWithin, timed } from './fleet/measure';

const RELEASED = '19bc5f6';
const RUNS = Number(process.argv[2] ?? 3);

async function firstStart(commit: string): Promise<number> {
  const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
  const at = (name: string): string => join(directory, name);
  execFileSync('git', ['clone', '--quiet', '--no-checkout', '.', at('clone')]);
  execFileSync('git', ['checkout', '--quiet', commit], { cwd: at('clone') });
  const caches = { npm_config_cache: at('npm'), PLANEDECK_CACHE_DIR: at('cache'), CONDA_PKGS_DIRS: at('conda') };
  const child = spawn('npm', ['start', '--', '--port=0', `--data-dir=${at('data')}`], {
    cwd: at('clone'),
    env: { ...process.env, ...caches, NODE_ENV: undefined as never },
    detached: true,
  });
  const exited = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  try {
    return await timed(async () => {
      const url = (): string | undefined => {
        if (child.exitCode !== null) throw new Error(`npm start failed:\n${output}`);
        return /ready at (\S+)/.exec(output)?.[1];
      };
      await waitUntil('the sandbox', () => url() !== undefined, { timeoutMs: 20 * 60_000 });
      const { status } = await fetch(`${url()}/control-planes`);
      if (status !== 200) throw new Error(`The first page answered ${status}.`);
    });
  } finally {
    if (child.pid && child.exitCode === null) process.kill(-child.pid, 'SIGINT');
    await exited;
    await rm(directory, { recursive: true, force: true });
  }
}

const head = execFileSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' }).trim();
const [released, current]: [number[], number[]] = [[], []];
for (let run = 0; run < RUNS; run++) {
  released.push(await firstStart(RELEASED));
  current.push(await firstStart(head));
}
report(`Baseline: ${RELEASED}`, `${ms(median(released))}, of ${released.map(ms).join(', ')}`);
reportWithin(`This commit, of ${current.map(ms).join(', ')}`, median(current), median(released), 0.5);

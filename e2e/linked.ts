import { freePort } from '../server/sandbox/ports';
import { startSandbox } from '../test/support/sandbox';
import { test as base } from './fixtures';

/** Starts two empty sandboxes, dev and prod, that are linked with each other. */
export async function startLinked() {
  const ports = { dev: await freePort(), prod: await freePort() };
  const start = (name, other, ...more) =>
    startSandbox('empty', {
      args: [
        '--port',
        String(ports[name]),
        `--name=${name}`,
        `--link=${other}=http://127.0.0.1:${ports[other]}`,
        ...more,
      ],
    });
  const [dev, prod] = await Promise.all([start('dev', 'prod'), start('prod', 'dev', '--colour=red')]);
  return { dev, prod, stop: () => Promise.all([dev.stop(), prod.stop()]) };
}

export const test = base.extend({
  /** One pair for every file. A test that kills either must start it again, or come last. */
  linked: [
    async ({}, provide) => {
      const linked = await startLinked();
      await provide(linked);
      await linked.stop();
    },
    { scope: 'worker', timeout: 180_000 },
  ],
});

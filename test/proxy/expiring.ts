import { describe, expect, onTestFinished, test } from 'vitest';
import { CLASSES } from '@/lib/schemas/kinds';
import { removeDirectory, runCli, scratchDirectory } from '../support/cli';
import { kubectl } from '../support/kube';
import { access, admin, one, owner, sandbox } from './world';

function cliAs(token: string) {
  const home = scratchDirectory();
  onTestFinished(() => removeDirectory(home));
  return (...args: string[]) =>
    runCli(args, { XDG_CONFIG_HOME: home, PLANEDECK_SERVER: sandbox.url, PLANEDECK_TOKEN: token });
}

describe('before an expiry', () => {
  test('kubectl and the findings give a command that extends it, which ends the warning', async () => {
    onTestFinished(() => admin.patch(one.path, { expiresIn: null }).then(() => undefined));
    await owner.patch(one.path, { expiresIn: 14 * 60 });
    const finding = async () => (await owner.get('/findings?code=ExpiresSoon')).body.items[0];
    await expect.poll(finding).toMatchObject({ name: 'one', severity: 'warning' });

    const { kubeconfig } = await access(owner, 'view');
    const printed = async () => (await kubectl(kubeconfig, ['get', 'namespace', 'default'])).output;
    const [, command] = /Warning: .*about to expire.*run: planedeck (.*)/.exec(await printed());
    const beside = await kubectl(kubeconfig, ['get', 'componentstatuses']);
    expect(beside.output.match(/^Warning: .*/gm).sort()).toEqual([
      expect.stringContaining(command),
      expect.stringContaining('ComponentStatus is deprecated'),
    ]);
    expect((await finding()).remedy).toContain(command);
    expect(await cliAs(owner.token)(...command.split(' '))).toMatchObject({ code: 0 });
    await expect.poll(finding).toBeUndefined();
    expect(await printed()).not.toContain('Warning');
  });

  test('a shared kubeconfig that was downloaded keeps idleness from being counted', async () => {
    const limit = (value) =>
      sandbox.admin.patch(
        CLASSES,
        { name: 'starter' },
        { metadata: { annotations: { 'planedeck.dev/max-idle': value } } },
      );
    onTestFinished(() => limit(null).then(() => undefined));
    await admin.get(`${one.path}/kubeconfig`);
    await limit('30d');
    const detail = async () => (await owner.get(one.path)).body;
    await expect.poll(async () => (await detail()).idleLimit?.uncounted).toContain('shared kubeconfig');
    expect((await detail()).expiresAt).toBeUndefined();
  });
});

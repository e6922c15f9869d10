import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { cp } from '../test/support/api';
import { expect, expectUsable, signIn, test } from './fixtures';

/* Opens each page that has a file, with 63-character names, and leaves its screenshots in test-results/pages. */

const namespace = 'payments-platform-europe-west-primary-shared-services-number-01';
const name = 'checkout-europe-west-primary-blue-green-canary-replica-set-no-1';
const PARAMETERS = {
  '/control-planes/[namespace]/[name]': `/control-planes/${namespace}/${name}`,
  '/tenants/[name]': `/tenants/${namespace}`,
  '/blueprints/[namespace]/[name]': '/blueprints/_/standard',
  // The wizard's own test looks at a real one.
  '/migrations/[id]': '/migrations/none',
};
const PAGES = readdirSync(join(import.meta.dirname, '../app/(console)'), { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('page.tsx'))
  .map((file) => `/${file.replace(/\/page\.tsx$/, '')}`)
  .sort();

test('every page passes axe, fits a phone and keeps the console clean', { tag: '@pages' }, async ({ page, demo }) => {
  test.setTimeout(600_000);
  const admin = demo.as('platform-admin');
  await admin.post('/tenants', {
    name: namespace,
    parent: 'acme',
    quota: 3,
    controlPlane: { name, className: 'production' },
  });
  await expect.poll(async () => (await admin.get(cp(namespace, name))).body.ready, { timeout: 120_000 }).toBe(true);
  await signIn(page, demo, 'platform-admin');

  for (const template of PAGES) {
    await test.step(template, async () => {
      const path = Object.entries(PARAMETERS).reduce((text, [from, to]) => text.replace(from, to), template);
      expect(path).not.toContain('[');
      await page.goto(demo.url + path);
      await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
      await expect(page.getByRole('status', { name: 'Loading' })).toHaveCount(0);
      const file =
        template
          .replace(/\[\w+\]/g, '')
          .split('/')
          .filter(Boolean)
          .join('-') + (template.endsWith(']') ? '-one' : '');
      await expectUsable(page, (look) => page.screenshot({ path: `test-results/pages/${file}-${look}.png` }));
    });
  }
});

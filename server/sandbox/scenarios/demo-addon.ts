import { stringify } from 'yaml';
import { RBAC_GROUP, resource } from '@/lib/kube/resources';
import { buildCrd, column } from '@/lib/schemas/crd';
import { ADDONS, CLASSES } from '@/lib/schemas/kinds';
import type { Seeding } from '../seed';

const NAME = 'platform-apis';
const GROUP = 'platform.example.com';

/** A control plane with these labels is not selected. */
export const WITHOUT_ADDON = { [NAME]: 'off' };

function crdOf(kind: string, field: string, values: string[]): object {
  const spec = { type: 'object', properties: { [field]: { type: 'string', enum: values } } };
  const type = resource(`${GROUP}/v1`, kind, `${kind.toLowerCase()}s`);
  const columns = [column(field, `.spec.${field}`)];
  return buildCrd(type, 'Namespaced', { type: 'object', properties: { spec } }, columns);
}

/** The platform's own kinds, which every control plane of the demo gets. */
export async function seedAddon({ add, client }: Seeding): Promise<void> {
  const objects = [
    crdOf('Database', 'engine', ['postgres', 'mysql']),
    crdOf('Bucket', 'access', ['private', 'public']),
    {
      apiVersion: `${RBAC_GROUP}/v1`,
      kind: 'ClusterRole',
      metadata: { name: `${NAME}-edit`, labels: { [`${RBAC_GROUP}/aggregate-to-edit`]: 'true' } },
      rules: [{ apiGroups: [GROUP], resources: ['databases', 'buckets'], verbs: ['*'] }],
    },
  ];
  await add(ADDONS, {
    metadata: { name: NAME },
    spec: {
      manifests: objects.map((object) => stringify(object)).join('---\n'),
      selector: { matchExpressions: [{ key: NAME, operator: 'NotIn', values: [WITHOUT_ADDON[NAME]] }] },
    },
  });
  await client.patch(CLASSES, { name: 'starter' }, { spec: { addons: [NAME] } });
}

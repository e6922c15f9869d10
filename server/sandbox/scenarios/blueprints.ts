import { CLUSTER_BLUEPRINTS } from '@/lib/schemas/kinds';
import { GATEWAY_CLASS_NAME } from './gateway';
import type { Seeding } from './scenario';

export async function seedBlueprints({ add }: Seeding): Promise<void> {
  await add(CLUSTER_BLUEPRINTS, {
    metadata: { name: 'standard' },
    spec: {
      description: "The platform team's offer, from a throwaway to a control plane with its own hostname.",
      controlPlane: { className: 'starter' },
      variants: [
        {
          name: 'development',
          description: 'For experiments. It expires, and that erases its data.',
          lifetime: '7d',
          className: 'ephemeral',
          labels: { env: 'dev' },
        },
        {
          name: 'staging',
          description: 'Runs controllers, and keeps its data.',
          labels: { env: 'staging' },
          registration: { mode: 'Shared', services: ['Controllers'] },
        },
        {
          name: 'production',
          description: 'Has its own hostname, through the gateway.',
          className: GATEWAY_CLASS_NAME,
          labels: { env: 'prod' },
          registration: { mode: 'Shared', services: ['Controllers'] },
        },
      ],
      patches: [
        {
          name: 'keep-data',
          selector: { kind: 'ControlPlane', variants: ['staging', 'prod*'] },
          jsonPatches: [
            { op: 'add', path: '/spec/deletionPolicy', value: 'Retain' },
            { op: 'add', path: '/metadata/labels/backup', value: 'daily' },
          ],
        },
        {
          name: 'scheduling',
          selector: { kind: 'Registration', variants: ['production'] },
          jsonPatches: [{ op: 'add', path: '/spec/services/-', value: 'Scheduler' }],
        },
      ],
    },
  });
}

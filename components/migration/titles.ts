import type { MigrationView } from '@/lib/migration/api';
import { plural } from '@/lib/numbers';

export const MIGRATIONS_TRAIL = [{ name: 'Migrations', href: '/migrations' }];

export function titleOf({ kind, controlPlanes }: MigrationView): string {
  return `${kind === 'move' ? 'Move' : 'Migration'} of ${plural(controlPlanes, 'control plane')}`;
}

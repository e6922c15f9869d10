import type { MigrationView } from '@/lib/migration/api';
import { plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';

export const MIGRATIONS_TRAIL = [{ name: 'Migrations', href: '/migrations' }];

export function titleOf({ kind, controlPlanes, from, to }: MigrationView): string {
  const places = from ? ` from ${listSome(from, 2)} to ${to}` : '';
  return `${kind === 'move' ? 'Move' : 'Migration'} of ${plural(controlPlanes, 'control plane')}${places}`;
}

import type { ReactNode } from 'react';
import { describeRoles, roleNamed } from '@/lib/rbac/roles';

/** Under a list that names roles: what each of them allows. Any that is not a member's role is left out. */
export function RoleLegend({ roles }: { roles: (string | undefined)[] }): ReactNode {
  const lines = describeRoles(roles.flatMap((name) => roleNamed(name) ?? []));
  if (lines.length === 0) return null;
  return (
    <div className="grid gap-0.5 border-t px-4 py-2.5 text-xs text-muted">
      {lines.map((line) => (
        <p key={line}>{line}</p>
      ))}
    </div>
  );
}

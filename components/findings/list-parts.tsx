import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSession } from '../api/queries';
import { Callout } from '../ui/callout';
import { Input } from '../ui/field';
import { EmptyState } from '../ui/states';

/* What the lists of findings, retained data and routing share. */

interface SearchProps {
  placeholder: string;
  value?: string;
  onChange(text: string): void;
}

export function SearchBox({ placeholder, value = '', onChange }: SearchProps): ReactNode {
  return (
    <Input
      type="search"
      aria-label="Search"
      placeholder={placeholder}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

export function NoAccess(): ReactNode {
  return (
    <EmptyState icon={Lock} title="You do not have access to any namespace">
      You need the permission &quot;list&quot; on control planes.
    </EmptyState>
  );
}

/** A broken watch has the shell's banner. This is for an audit that is still working through a large change. */
export function CatchingUp({ stale }: { stale?: boolean }): ReactNode {
  const session = useSession().data;
  if (!stale || session?.stale) return null;
  return (
    <Callout tone="info">A change has touched many control planes, and some have not been looked at again yet.</Callout>
  );
}

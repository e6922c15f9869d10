import { LogOut, Server, SunMoon, UserRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { send } from '../api/client';
import { useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { toggleTheme } from './theme';

export function Identity(): ReactNode {
  const session = useSession().data;
  const signOut = useAction({
    mutationFn: () => send('DELETE /session', {}),
    // A full load, so that nothing of this user's stays in memory.
    onSuccess: () => location.replace('/sign-in'),
  });
  const lines = [
    { Icon: Server, term: 'Cluster', value: session && `${session.cluster}${session.readOnly ? ' (read-only)' : ''}` },
    { Icon: UserRound, term: 'Signed in as', value: session?.user },
  ];
  return (
    <div className="flex min-w-0 items-center gap-1 max-md:flex-1 max-md:justify-end md:flex-wrap md:border-t md:pt-3">
      <div className="grid min-w-0 px-2 text-xs md:mb-1 md:w-full md:gap-1.5">
        {lines.map(({ Icon, term, value }) => (
          <p key={term} title={`${term} ${value ?? ''}`} className="relative flex h-4 min-w-0 items-center gap-2">
            <Icon aria-hidden className="size-3.5 shrink-0 text-muted" />
            <span className="sr-only">{term}</span>
            <span className="truncate font-mono">{value}</span>
          </p>
        ))}
      </div>
      <Button tone="quiet" aria-label="Sign out" onClick={() => signOut.mutate()} className="md:mr-auto">
        <LogOut /> <span className="max-md:hidden">{signOut.isError ? 'Try again' : 'Sign out'}</span>
      </Button>
      <Button tone="quiet" aria-label="Switch between light and dark" onClick={toggleTheme}>
        <SunMoon />
      </Button>
    </div>
  );
}

import type { ReactNode } from 'react';
import type { Problem } from '@/lib/guards/problem';
import { Button } from './button';
import { Callout } from './callout';

interface Props {
  problems: Problem[];
  suggestedName?: string;
  onTake?(name: string): void;
}

export function Problems({ problems, suggestedName, onTake }: Props): ReactNode {
  const offeredWith = problems.find(({ field }) => field === 'name');
  return problems.map((problem) => (
    <Callout
      key={problem.message}
      tone={problem.blocking ? 'bad' : 'warn'}
      action={problem === offeredWith && suggestedName && <SuggestedName name={suggestedName} onTake={onTake} />}
    >
      {problem.message}
    </Callout>
  ));
}

export function SuggestedName({ name, onTake }: { name: string } & Pick<Props, 'onTake'>): ReactNode {
  return (
    <Button className="max-w-full justify-self-start" onClick={() => onTake?.(name)}>
      Use <span className="truncate font-mono">{name}</span>
    </Button>
  );
}

import { CircleCheck, CircleDashed, CircleOff, CircleX, TriangleAlert } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { STATE_WORDS, type Standing } from '@/lib/links/standing';
import { useLiveQueries } from '../api/use-live-queries';
import { ClusterName } from '../ui/cluster-name';
import { Badge } from '../ui/status';

const WARNING = { Icon: TriangleAlert, colour: 'text-warn' };
const LOOKS: Partial<Record<Standing['state'], Omit<ComponentProps<typeof Badge>, 'word'>>> = {
  ready: { Icon: CircleCheck, colour: 'text-good' },
  loading: { Icon: CircleDashed, colour: 'text-muted' },
  'left-out': { Icon: CircleOff, colour: 'text-muted' },
  down: { Icon: CircleX, colour: 'text-bad' },
  failing: { Icon: CircleX, colour: 'text-bad' },
  'bad-reply': { Icon: CircleX, colour: 'text-bad' },
};

interface Props {
  standings: Standing[];
  chosen: string[];
  onChoose(names: string[]): void;
}

/** Each cluster's state, and the filter by cluster. */
export function ClusterList({ standings, chosen, onChoose }: Props): ReactNode {
  return (
    <ul aria-label="Clusters" className="flex flex-wrap gap-2">
      {standings.map(({ cluster: { name, colour, origin }, state }) => (
        <li key={name} className="max-w-full">
          <label className="flex items-center gap-2.5 rounded-md border bg-surface px-3 py-1.5 hover:bg-raised">
            <input
              type="checkbox"
              aria-label={`Show ${name}`}
              className="size-4 shrink-0 accent-accent"
              checked={chosen.includes(name)}
              disabled={chosen.length === 1 && chosen.includes(name)}
              onChange={({ target }) =>
                onChoose(target.checked ? [...chosen, name] : chosen.filter((each) => each !== name))
              }
            />
            <ClusterName name={name} colour={colour} />{' '}
            <span className="text-xs text-muted">
              <Badge {...(LOOKS[state] ?? WARNING)} word={STATE_WORDS[state]} />
            </span>
          </label>
          {origin && <WhileAnswering origin={origin} state={state} />}
        </li>
      ))}
    </ul>
  );
}

/** A link has a stream only while it serves this user. Until then its list is asked for again at growing intervals. */
function WhileAnswering({ origin, state }: { origin: string; state: Standing['state'] }): ReactNode {
  const [wasAnswering, setAnswering] = useState(false);
  const isUndecided = state === 'loading' || state === 'slow' || state === 'invalid';
  const isAnswering = isUndecided ? wasAnswering : state === 'ready' || state === 'stale';
  if (isAnswering !== wasAnswering) setAnswering(isAnswering);
  return isAnswering && <Stream origin={origin} />;
}

function Stream({ origin }: { origin: string }): ReactNode {
  useLiveQueries(origin);
  return null;
}

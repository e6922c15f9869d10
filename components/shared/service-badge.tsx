import { CircleCheck, CircleDashed, CircleHelp, CircleOff, CircleX, Moon, UserCog } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ServiceState } from '@/lib/control-planes/service-states';
import { Badge } from '../ui/status';

const LOOKS = {
  Off: { Icon: CircleOff, colour: 'text-warn' },
  Starting: { Icon: CircleDashed, colour: 'text-warn' },
  Running: { Icon: CircleCheck, colour: 'text-good' },
  Asleep: { Icon: Moon, colour: 'text-muted' },
  Failing: { Icon: CircleX, colour: 'text-bad' },
  External: { Icon: UserCog, colour: 'text-info' },
  Unknown: { Icon: CircleHelp, colour: 'text-muted' },
};

export function ServiceBadge({ state }: Pick<ServiceState, 'state'>): ReactNode {
  return <Badge {...LOOKS[state]} word={state} />;
}

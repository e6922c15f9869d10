import { Info, OctagonAlert, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Severity } from '@/lib/problems/severity';
import { Badge } from '../ui/status';

const LOOKS = {
  critical: { Icon: OctagonAlert, word: 'Critical', colour: 'text-bad' },
  warning: { Icon: TriangleAlert, word: 'Warning', colour: 'text-warn' },
  info: { Icon: Info, word: 'Info', colour: 'text-info' },
};

export function SeverityBadge({ severity }: { severity: Severity }): ReactNode {
  return <Badge {...LOOKS[severity]} />;
}

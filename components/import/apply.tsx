import type { ReactNode } from 'react';
import type { ImportReply } from '@/lib/import/api';
import { plural } from '@/lib/numbers';
import { useReadOnlyDenial } from '../api/denials';
import { Button } from '../ui/button';
import { PlanEffects, useAgreement } from '../ui/plan';

interface Props {
  checked: ImportReply;
  onApply(confirmation: string): void;
}

/** The plan of a file that has been checked, and the button that confirms it. */
export function Apply({ checked: { items, plan }, onApply }: Props): ReactNode {
  const readOnly = useReadOnlyDenial();
  const { isAgreed, field } = useAgreement(plan);
  const changes = items.filter(({ outcome }) => outcome === 'created' || outcome === 'updated').length;
  return (
    <div className="grid grid-cols-1 gap-4 border-b p-4">
      {changes > 0 && <PlanEffects plan={plan} />}
      {field}
      <div className="flex justify-end">
        <Button
          tone={field ? 'danger' : 'primary'}
          denied={readOnly}
          disabled={changes === 0 || !isAgreed}
          onClick={() => onApply(plan.confirmation)}
        >
          Apply {plural(changes, 'change')}
        </Button>
      </div>
    </div>
  );
}

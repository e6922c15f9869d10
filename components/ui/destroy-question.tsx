import type { ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import { Callout } from './callout';
import { Checkbox } from './field';

interface Props {
  /** How many control planes the change turns to Destroy. */
  turned: number;
  accepted: boolean;
  onChange(accepted: boolean): void;
  /** Which they are. */
  children?: ReactNode;
}

export function DestroyQuestion({ turned, accepted, onChange, children }: Props): ReactNode {
  return (
    <Callout tone="warn" title={`This turns ${plural(turned, 'control plane')} to Destroy`}>
      <div className="grid grid-cols-1 gap-2">
        {children}
        <Checkbox value={accepted} onChange={onChange}>
          Deleting {turned === 1 ? 'it' : 'one of them'} will erase its data from now on, and I accept that.
        </Checkbox>
      </div>
    </Callout>
  );
}

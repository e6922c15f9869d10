import type { ReactNode } from 'react';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';

const EFFECTS = { Retain: 'Data is kept when deleted', Destroy: 'Data is erased when deleted' };

export function PolicySummary({ controlPlane }: { controlPlane: ControlPlaneDetail }): ReactNode {
  const { policy, source } = controlPlane.deletionPolicy;
  const origins = {
    own: 'set on this control plane',
    class: `set by the class ${controlPlane.className}`,
    default: 'the default',
  };
  return (
    <>
      <span className="font-medium text-ink">{EFFECTS[policy]}</span>{' '}
      <span className="text-muted">
        ({policy}, {origins[source]})
      </span>
    </>
  );
}

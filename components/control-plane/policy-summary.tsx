import type { ReactNode } from 'react';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';

export function PolicySummary({
  controlPlane: { deletionPolicy, className },
}: {
  controlPlane: ControlPlaneDetail;
}): ReactNode {
  const origins = {
    own: 'set on this control plane',
    class: `from the class ${className}, as that stands at the moment of deletion`,
    default: 'the default, since neither it nor a class sets one',
  };
  return (
    <>
      <span className="font-medium">{deletionPolicy.policy}</span>
      <span className="text-muted">, {origins[deletionPolicy.source]}</span>
    </>
  );
}

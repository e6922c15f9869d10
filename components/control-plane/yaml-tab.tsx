'use client';

import type { ReactNode } from 'react';
import { useControlPlane } from '../shared/control-plane-context';
import { ExportButton } from '../shared/export-button';
import { Yaml } from '../ui/yaml';

export function YamlTab(): ReactNode {
  const { namespace, name, yaml } = useControlPlane();
  return (
    <>
      {namespace && <ExportButton of={{ namespace, name }}>Export, with its Registrations</ExportButton>}
      <Yaml text={yaml} fileName={`${name}.yaml`} />
    </>
  );
}

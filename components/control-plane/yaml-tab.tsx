'use client';

import type { ReactNode } from 'react';
import { ExportButton } from '../import/export-button';
import { Yaml } from '../ui/yaml';
import { useControlPlane } from './queries';

export function YamlTab(): ReactNode {
  const { namespace, name, yaml } = useControlPlane();
  return (
    <>
      {namespace && <ExportButton of={{ namespace, name }}>Export, with its Registrations</ExportButton>}
      <Yaml text={yaml} fileName={`${name}.yaml`} />
    </>
  );
}

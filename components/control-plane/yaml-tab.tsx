'use client';

import type { ReactNode } from 'react';
import { Yaml } from '../ui/yaml';
import { useControlPlane } from './queries';

export function YamlTab(): ReactNode {
  const { name, yaml } = useControlPlane();
  return <Yaml text={yaml} fileName={`${name}.yaml`} />;
}

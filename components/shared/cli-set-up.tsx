import type { ReactNode } from 'react';
import { installCommandFor } from '@/lib/client-package';
import { CommandLine } from '../ui/command-line';

/** The commands that install this dashboard's own client, and sign it in. */
export function CliSetUp(): ReactNode {
  return (
    <>
      <CommandLine words={installCommandFor(location.origin)} />
      <CommandLine words={['planedeck', 'login', location.origin]} />
    </>
  );
}

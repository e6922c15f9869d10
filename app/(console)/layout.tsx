import type { ReactNode } from 'react';
import { PaletteButton } from '@/components/palette/palette-button';
import { Shell } from '@/components/shell/shell';
import { SignInAgain } from '@/components/sign-in/sign-in-again';

export default function Layout({ children }: { children: ReactNode }): ReactNode {
  return (
    <Shell search={<PaletteButton />} overlay={<SignInAgain />}>
      {children}
    </Shell>
  );
}

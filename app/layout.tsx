import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import type { Metadata } from 'next';
import { cookies } from 'next/headers';
import type { ReactNode } from 'react';
import { QueryProvider } from '@/components/api/query-provider';
import { THEME_COOKIE } from '@/components/shell/theme';
import { FOLLOWS } from '@/lib/contract/contract';
import './globals.css';

// Otherwise Next.js writes pages into the folder where it is installed, and they would lack the CSP's nonce.
export const dynamic = 'force-dynamic';

export const metadata: Metadata = { title: { default: 'Planedeck', template: '%s · Planedeck' } };

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  return (
    <html lang="en" data-theme={(await cookies()).get(THEME_COOKIE)?.value}>
      <body>
        <QueryProvider rules={FOLLOWS}>{children}</QueryProvider>
      </body>
    </html>
  );
}

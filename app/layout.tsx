import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import type { Metadata } from 'next';
import { cookies, headers } from 'next/headers';
import type { ReactNode } from 'react';
import { QueryProvider } from '@/components/api/query-provider';
import { tabOf } from '@/components/shell/tab';
import { THEME_COOKIE } from '@/components/shell/theme';
import { OwnClusterProvider } from '@/components/ui/own-cluster';
import { FOLLOWS } from '@/lib/contract/contract';
import { OWN_CLUSTER_HEADER, type OwnCluster } from '@/lib/links/own';
import './globals.css';

// Otherwise Next.js writes pages into the folder where it is installed, and they would lack the CSP's nonce.
export const dynamic = 'force-dynamic';

async function ownCluster(): Promise<OwnCluster | undefined> {
  const told = (await headers()).get(OWN_CLUSTER_HEADER);
  return told ? (JSON.parse(told) as OwnCluster) : undefined;
}

export async function generateMetadata(): Promise<Metadata> {
  return tabOf(await ownCluster());
}

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  return (
    <html lang="en" data-theme={(await cookies()).get(THEME_COOKIE)?.value}>
      <body>
        <OwnClusterProvider cluster={await ownCluster()}>
          <QueryProvider rules={FOLLOWS}>{children}</QueryProvider>
        </OwnClusterProvider>
      </body>
    </html>
  );
}

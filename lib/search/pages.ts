export interface Reader {
  platformAdmin: boolean;
  hasTenant: boolean;
  /** This Planedeck is linked to others. */
  hasLinks?: boolean;
}

interface ConsolePage {
  name: string;
  href: string;
  aliases?: string[];
  /** Anyone else would find it empty, or be refused. */
  needs?: 'platformAdmin' | 'hasTenant';
  /** Others may open it and find it in the palette, but it is not in their menu. */
  isForPlatformTeam?: true;
}

const PAGES: ConsolePage[] = [
  { name: 'Overview', href: '/overview', aliases: ['health'], needs: 'hasTenant' },
  { name: 'Control planes', href: '/control-planes', aliases: ['fleet'] },
  { name: 'New control plane', href: '/control-planes/new', aliases: ['create'], needs: 'hasTenant' },
  { name: 'Recently deleted', href: '/control-planes/deleted', aliases: ['undo', 'bring back'], needs: 'hasTenant' },
  { name: 'Tenants', href: '/tenants', aliases: ['organisations', 'projects'] },
  { name: 'Access', href: '/access', aliases: ['tokens', 'people', 'offboarding'], needs: 'hasTenant' },
  { name: 'Access history', href: '/access/history', aliases: ['grants', 'auditor'], needs: 'platformAdmin' },
  { name: 'Blueprints', href: '/blueprints', aliases: ['variants', 'presets'], needs: 'hasTenant' },
  { name: 'Classes', href: '/classes', needs: 'hasTenant', isForPlatformTeam: true },
  { name: 'Import and export', href: '/import', aliases: ['yaml'], needs: 'hasTenant' },
  { name: 'Routing', href: '/routing', aliases: ['gateway', 'trace'], needs: 'hasTenant', isForPlatformTeam: true },
  { name: 'Findings', href: '/findings', aliases: ['audit'], needs: 'hasTenant' },
  { name: 'Retained data', href: '/findings/retained', needs: 'hasTenant' },
  { name: 'Usage', href: '/usage', aliases: ['cost centres', 'chargeback', 'growth'], needs: 'hasTenant' },
  { name: 'Jobs', href: '/jobs', aliases: ['cancel'], needs: 'hasTenant' },
  { name: 'History', href: '/activity', aliases: ['activity', 'audit log'], needs: 'hasTenant' },
  { name: 'Name preview', href: '/names', isForPlatformTeam: true },
  { name: 'Add-ons', href: '/addons', aliases: ['addons', 'crds', 'rollout'], needs: 'platformAdmin' },
  { name: 'Migrations', href: '/migrations', aliases: ['move'], needs: 'platformAdmin' },
  { name: 'Recovery', href: '/recovery', aliases: ['disaster', 'stored snapshots'], needs: 'platformAdmin' },
  { name: 'Status', href: '/status', aliases: ['doctor'], needs: 'platformAdmin' },
  { name: 'Help', href: '/help', aliases: ['glossary', 'manual'] },
];

const ALL_CLUSTERS: ConsolePage = { name: 'All clusters', href: '/clusters', aliases: ['linked', 'merged'] };

/** The pages that the palette offers. */
export function pagesFor(reader: Reader | undefined): ConsolePage[] {
  const pages = PAGES.filter(({ needs }) => !needs || reader?.platformAdmin || reader?.[needs]);
  return reader?.hasLinks ? [ALL_CLUSTERS, ...pages] : pages;
}

/** The pages that the navigation offers. */
export function menuFor(reader: Reader | undefined): ConsolePage[] {
  return pagesFor(reader).filter(({ isForPlatformTeam }) => !isForPlatformTeam || reader?.platformAdmin);
}

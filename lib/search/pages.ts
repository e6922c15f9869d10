export const PAGES = [
  { name: 'Control planes', href: '/control-planes', aliases: ['fleet'] },
  { name: 'New control plane', href: '/control-planes/new', aliases: ['create'] },
  { name: 'Tenants', href: '/tenants', aliases: ['organisations', 'projects'] },
  { name: 'Blueprints', href: '/blueprints', aliases: ['variants', 'presets'] },
  { name: 'Classes', href: '/classes' },
  { name: 'Import and export', href: '/import', aliases: ['yaml'] },
  { name: 'Routing', href: '/routing', aliases: ['gateway', 'trace'] },
  { name: 'Findings', href: '/findings', aliases: ['audit'] },
  { name: 'Retained data', href: '/findings/retained' },
  { name: 'Name preview', href: '/names' },
  { name: 'Migrations', href: '/migrations', aliases: ['move'] },
  { name: 'Status', href: '/status', aliases: ['doctor', 'health'] },
];

export { createClass as POST, listClasses as GET } from '@/server/classes/commands';

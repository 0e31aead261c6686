<job name="make-systems" description="Makes up the data of the three systems that produce datasets.">
  <step id="hr">
    <task>
      <reader id="employees" type="sqlite-execute" connection="hr"><query><![CDATA[
        CREATE TABLE IF NOT EXISTS employees (staff_no TEXT PRIMARY KEY, name TEXT, dept TEXT, hired TEXT, salary TEXT);
        WITH RECURSIVE person(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM person WHERE n < 799)
        INSERT OR IGNORE INTO employees SELECT
          printf('T%04d', n),
          CASE n % 2
            WHEN 0 THEN substr('王李张刘陈杨黄赵吴周', n / 2 % 10 + 1, 1) || substr('建华晓明海燕志强', n / 20 % 4 * 2 + 1, 2)
            ELSE json_array('Jiří Dvořák', 'Růžena Černá', 'Zdeněk Šťastný', 'Ludmila Říhová') ->> (n / 2 % 4)
          END,
          json_array('数学系', 'Katedra češtiny', '机械学院', 'Ústav účetnictví', '图书馆') ->> (n % 5),
          strftime('%d.%m.%Y', '2001-09-01', (n * 11) || ' days'),
          printf('%.2f', 31000 + n * 37.5)
        FROM person
      ]]></query></reader>
    </task>
  </step>
  <step id="registry">
    <task>
      <reader id="students" type="sqlite-execute" connection="registry"><query><![CDATA[
        CREATE TABLE IF NOT EXISTS students (student_no TEXT PRIMARY KEY, name TEXT, major TEXT, born DATE, entry_year INTEGER);
        WITH RECURSIVE person(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM person WHERE n < 2999)
        INSERT OR IGNORE INTO students SELECT
          printf('S%05d', n),
          CASE n % 3
            WHEN 0 THEN json_array('Eliška Nováková', 'Tomáš Kučera', 'Anežka Veselá', 'Ondřej Růžička') ->> (n / 3 % 4)
            ELSE substr('王李张刘陈杨黄赵吴周', n % 10 + 1, 1) || substr('思雨子涵文静浩然', n / 10 % 4 * 2 + 1, 2)
          END,
          json_array('数学', 'Strojírenství', '汉语言文学', 'Účetnictví') ->> (n % 4),
          date('2003-01-01', (n * 7 % 1800) || ' days'),
          2023 + n % 4
        FROM person
      ]]></query></reader>
    </task>
  </step>
  <step id="teaching">
    <task>
      <reader id="grades" type="sqlite-execute" connection="teaching"><query><![CDATA[
        CREATE TABLE IF NOT EXISTS grades (student_no TEXT, course TEXT, term TEXT, score DECIMAL(4,1), PRIMARY KEY (student_no, course));
        WITH RECURSIVE grade(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM grade WHERE n < 11999)
        INSERT OR IGNORE INTO grades SELECT
          printf('S%05d', n % 3000),
          json_array('高等数学', 'Čeština pro cizince', '大学英语', 'Dějiny umění') ->> (n / 3000),
          '2026-1',
          40 + n * 31 % 121 * 0.5
        FROM grade
      ]]></query></reader>
    </task>
  </step>
</job>

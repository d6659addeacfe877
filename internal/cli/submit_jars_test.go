package cli

import "testing"

func TestWithoutAJVMOnlyJarsOfBuiltInDriversAreAccepted(t *testing.T) {
	for argument, accepted := range map[string]bool{
		"--jars=/opt/lib/postgresql-42.7.3.jar,s3a://b/mysql-connector-java-5.1.49-bin.jar": true,
		"--jars=sqlite-jdbc.jar": true,
		"--packages=org.postgresql:postgresql:42.7.3, com.mysql:mysql-connector-j:9.4.0": true,
		"--packages=org.mariadb.jdbc:mariadb-java-client:3.5.1":                          true,
		"--jars=postgresql.jar,/postgresql/udfs.jar":                                     false,
		"--packages=com.oracle.database.jdbc:ojdbc11:23.3.0.23.09":                       false,
	} {
		for app, want := range map[string]bool{"app.py": accepted, "app.jar": true} {
			s, err := parseSubmission([]string{argument, app})
			if err == nil {
				err = s.checkJVMFlags()
			}
			if (err == nil) != want {
				t.Errorf("%s %s: %v", argument, app, err)
			}
		}
	}
}
